import '../../../../public/product.css';

export { default } from '../../../../shared/Details.jsx';
